"""Places in the body, by region. Synonyms share a line; the first wording names the place."""

PLACES = {
    "chest": """
        chest, thorax, hemithorax, intrathoracic, cardiopulmonary, cardiothoracic, cardio; lung,
        pulmonary, midlung, airspace, air space, alveolar, pleuroparenchymal, subpleural; heart,
        cardiac, cardiothoracic ratio; mediastinum, mediastinal, cardiomediastinal, paramediastinal,
        cardio mediastinal; pleura, pleural, pleuroparenchymal; pericardium, pericardial,
        epicardial; hilum, hila, hilar, perihilar, parahilar, suprahilar, infrahilar; costophrenic,
        cardiophrenic; diaphragm, hemidiaphragm, diaphragmatic, subdiaphragmatic, subphrenic;
        trachea, tracheal, large|small? airway; paratracheal, peritracheal, pretracheal;
        bronchus, bronchi,
        bronchial, mainstem, main stem, endobronchial, peribronchial; carina, subcarinal; lingula,
        lingular; retrocardiac; retrosternal; interstitium, interstitial; marking; rib, costal,
        costochondral, chondral; sternum, sternal; svc, superior vena cava, cavoatrial,
        caval atrial; right atrium|atrial; left atrium|atrial; coronary; mitral; azygos;
        endotracheal, et, ett; hiatal, hiatus
    """,
    "head": """
        brain, cerebral, intracranial, cerebrum, hemisphere, hemispheric, supratentorial,
        intraaxial, intra axial; cerebellum, cerebellar, vermis, tonsil, tonsillar; brainstem, pons,
        pontine, midbrain, medulla; frontal lobe; parietal; temporal; occipital; frontoparietal;
        frontotemporal; insula, insular; thalamus, thalami, thalamic; basal ganglia, putamen,
        caudate, lentiform; white|gray|grey matter, gray|grey white, periventricular, subcortical;
        corpus callosum; sulci, sulcal, gyri; cistern, basal|basilar cistern; subdural;
        subarachnoid; extraaxial, extra axial; intraventricular; falx, tentorium; skull, skull base,
        calvarium, calvarial, calvaria, cranial; scalp; orbit, orbital, globe; paranasal, maxillary,
        ethmoid, sphenoid; mastoid, mastoid air cell; pituitary, sella;
        mca, m1, m2; aca, a1, a2; pca, p1, p2;
        basilar artery; mandible, mandibular; facial, face, nasal
    """,
    "neck": """
        neck; thyroid; carotid, ica; larynx, laryngeal, epiglottis; pharynx, pharyngeal,
        nasopharynx, hypopharynx, oropharynx; parotid; prevertebral, retropharyngeal
    """,
    "abdomen": """
        abdomen, abdominal, hemiabdomen, midabdomen, epigastric, quadrant, flank, intraabdominal;
        liver, hepatic, intrahepatic; gallbladder, pericholecystic; bile, biliary, cbd,
        extrahepatic, common duct; pancreas, pancreatic, peripancreatic; spleen, splenic; kidney,
        renal, perinephric, collecting system; adrenal; ureter, ureteral, ureteric, ureterovesical,
        uvj; bladder, urinary; stomach, gastric, cardia; duodenum, duodenal; bowel,
        small|large bowel|intestine, small|large and|or small|large bowel,
        intestine, intestinal, jejunum, ileum, ileal;
        colon, large colon, colonic,
        cecum, cecal, sigmoid; rectum, rectal; appendix, appendiceal, periappendiceal; mesentery,
        mesenteric, omentum; peritoneum, peritoneal, intraperitoneal; retroperitoneum,
        retroperitoneal; pelvis, pelvic; uterus, uterine, cervix, intrauterine; endometrium,
        endometrial; ovary, ovarian, adnexa, adnexal; prostate; testis, testes, testicle,
        testicular, scrotum, scrotal; portal; ivc, inferior vena cava; iliac; inguinal; fetal,
        fetus, placenta
    """,
    "limb": """
        shoulder, glenoid, glenohumeral, acromioclavicular, rotator cuff; humerus, humeral;
        scapula; elbow; radius, radial; ulna, ulnar; wrist, carpal; scaphoid; hand, finger, thumb,
        metacarpal; phalanx, phalange; hip, acetabulum, acetabular; femur, femoral; knee, patella,
        patellar, suprapatellar; tibia, tibial; fibula, fibular; ankle, malleolus, talus; foot, toe,
        metatarsal, calcaneus; meniscus, menisci, meniscal; ligament, cruciate, collateral,
        acl, pcl, mcl, lcl; supraspinatus; infraspinatus; subscapularis; teres minor; tendon;
        labrum; arm, forearm; leg, thigh, calf, extremity; popliteal
    """,
    "breast": "breast",
    "spine": """
        spine, spinal, paraspinal, t spine; vertebra, vertebrae, vertebral, endplate; cervical;
        lumbar, lumbosacral; thoracolumbar; sacrum, sacral, sacroiliac; disc, disk, intervertebral;
        cord, conus, thecal, cauda equina; canal; foramen, foramina, foraminal; facet; odontoid,
        dens
    """,
    "any": """
        thoracic, midthoracic; bone, bony, osseous, osseus, skeletal, skeleton, marrow,
        musculoskeletal; joint, articular; clavicle, clavicular; supraclavicular; soft tissue;
        subcutaneous, skin; muscle, musculature; node, nodal, lymph; vessel, vascular, vasculature,
        vascularity, bronchovascular; artery, arterial; vein, venous; aorta, aortic; jugular, ij;
        subclavian; esophagus, esophageal, oesophagus, gastroesophageal, esophagogastric; axilla,
        axillary; ventricle, ventricular; right ventricle|ventricular; left ventricle|ventricular;
        valve; sinus, sinuses; fissure, fissural; epidural; duct, ductal; nerve; height; lobe,
        lobar; enteric, nasogastric, orogastric, ng, og, ngt, feeding, dobhoff, dobbhoff
    """,
}

# A report can say "lung" or "bone" of a finding without adding to where it is.
BROAD = frozenset(
    {"chest", "lung", "pleura", "heart", "bone", "vessel", "spine", "thoracic", "marking", "lobe"}
)

# An organ that is only measured is abnormal above this many millimetres.
LARGEST_NORMAL_MM = {
    "appendix": 6,
    "bile": 7,
    "gallbladder": 3,
    "aorta": 29,
    "prostate": 45,
    "kidney": 130,
    "spleen": 130,
    "liver": 170,
    "uterus": 100,
    "endometrium": 5,
    "ovary": 45,
    "testis": 55,
    "thyroid": 55,
}

ZONES = """
    upper, apex, apices, apical, biapical, rul, lul;
    middle, mid, midlung, rml, midthoracic;
    lower, base, basal, basilar, bibasilar, bibasal, rll, lll
"""

SIDES = """
    left, lul, lll, lt;
    right, rul, rml, rll, rt;
    both, bilateral, bilaterally, bibasilar, bibasal, biapical;
    left>right, left side? greater|more|larger|worse than the? right;
    right>left, right side? greater|more|larger|worse than the? left
"""

LEVELS = """
    1, first, 1st; 2, second, 2nd; 3, third, 3rd; 4, fourth, 4th; 5, fifth, 5th; 6, sixth, 6th;
    7, seventh, 7th; 8, eighth, 8th; 9, ninth, 9th; 10, tenth, 10th; 11, eleventh, 11th;
    12, twelfth, 12th; leftward; rightward
"""
