"""The abnormalities known by name: their wordings, their observation and how much they matter.

A word that is in no table is still read as an abnormality, so these tables only add knowledge:
synonyms, what can never be incidental, and what usually is.

Wordings are separated by commas. In one, `a|b` is either word, `a?` may be absent, and `a*` is any
word that starts so. Plurals are implied.
"""

from typing import Literal, NamedTuple

# serious: always reported. acute: reported unless the source's radiologists leave it out, and at
# odds with "no acute finding". chronic: likewise, but compatible with it. incidental: usually not
# reported. unknown: in no table.
Tier = Literal["serious", "acute", "chronic", "incidental", "unknown"]


class Condition(NamedTuple):
    tier: Tier
    wordings: str
    observation: str | None = None
    home: str | None = None  # The organ that it makes abnormal, where the text names none.


_OPACITY, _LESION, _DEVICE = "Lung Opacity", "Lung Lesion", "Support Devices"

CONDITIONS: dict[str, Condition] = {
    "pneumothorax": Condition(
        "serious", "pneumothora*, ptx, pleural air|gas", "Pneumothorax", "lung"
    ),
    "hydropneumothorax": Condition(
        "serious", "hydropneumothora*, hemopneumothora*, haemopneumothora*", "Pneumothorax", "lung"
    ),
    "effusion": Condition("serious", "effusion, hydrothorax", "Pleural Effusion", "pleura"),
    "consolidation": Condition("serious", "consolidat*", "Consolidation", "lung"),
    "pneumonia": Condition(
        "serious",
        "pneumonia, bronchopneumonia, pneumonic, infection, infectious",
        "Pneumonia",
        "lung",
    ),
    "edema": Condition("serious", "edema*, oedema*", "Edema", "lung"),
    "heart failure": Condition(
        "serious", "heart|cardiac|congestive failure, chf, fluid|volume overload", "Edema", "heart"
    ),
    "congestion": Condition(
        "acute", "congest*, engorge*, cephalization, venous hypertension", "Edema", "vessel"
    ),
    "mass": Condition("serious", "mass, masslike, mass like", _LESION, "lung"),
    "nodule": Condition(
        "serious", "nodule, micronodul*, nodularity, nodular opacity|density|focus", _LESION, "lung"
    ),
    "lesion": Condition("serious", "lesion", _LESION, "lung"),
    "tumor": Condition(
        "serious",
        "tumor, tumour, neoplas*, malignan*, cancer, carcinoma*, adenocarcinoma",
        _LESION,
        "lung",
    ),
    "metastasis": Condition("serious", "metasta*", _LESION, "lung"),
    "fracture": Condition("serious", "fractur*, fx", "Fracture", "bone"),
    "collapse": Condition("serious", "collaps*", "Atelectasis", "lung"),
    "atelectasis": Condition("chronic", "atelecta*", "Atelectasis", "lung"),
    "opacity": Condition(
        "acute",
        "opacity, opacification, opacified, infiltrate, infiltration, haziness, shadowing,"
        "airspace|alveolar disease|process, air space disease|process, ground glass, groundglass",
        _OPACITY,
        "lung",
    ),
    "density": Condition("acute", "density", None, "lung"),
    "markings": Condition("chronic", "interstitial marking|change", _OPACITY, "lung"),
    "interstitial disease": Condition(
        "acute",
        "reticul*, interstitial lung? disease|pattern|abnormality, kerley, b line",
        _OPACITY,
        "lung",
    ),
    "scarring": Condition("incidental", "scar, scarring, scarred", _OPACITY, "lung"),
    "fibrosis": Condition("chronic", "fibrosis, fibrotic, fibronodular", None, "lung"),
    "cardiomegaly": Condition("chronic", "cardiomegaly", "Cardiomegaly", "heart"),
    "wide mediastinum": Condition("serious", "", "Enlarged Cardiomediastinum", "mediastinum"),
    "full mediastinum": Condition("chronic", "", "Enlarged Cardiomediastinum", "mediastinum"),
    "pleural thickening": Condition(
        "chronic", "fibrothorax, apical cap|capping", "Pleural Other", "pleura"
    ),
    "tube": Condition(
        "chronic", "tube, ett, ngt, tracheostomy, drain, cannula, intubated", _DEVICE
    ),
    "catheter": Condition(
        "chronic",
        "catheter, picc line?, cvc, port, mediport, portacath, port a cath, swan ganz,"
        "central|venous|jugular|ij|subclavian|arterial|dialysis line",
        _DEVICE,
    ),
    "pacemaker": Condition(
        "chronic", "pacemaker, pacer, defibrillator, aicd, icd, pacing, generator", _DEVICE
    ),
    "device": Condition("incidental", "device, stimulator, neurostimulator, pump, shunt", _DEVICE),
    "malposition": Condition(
        "serious",
        "malposition*, misplace*, dislodg*, coiled, coiling, kink*, migrat*, looped, disconnect*,"
        "reposition*, too low|high|deep|far, be withdrawn|retracted|advanced|pulled|removed,"
        "is|are|lie|lying|project|terminate now? outside, is|lie now? out of the,"
        "no longer within|inside, beyond|outside the heart|cardiac,"
        "arterial placement|position|cannulation,"
        "above|below|beyond|from the|its expected|usual|standard|intended position|location",
    ),
    "free air": Condition(
        "serious",
        "pneumoperitoneum, free intraperitoneal|subdiaphragmatic|peritoneal|abdominal? air|gas,"
        "intraperitoneal|subdiaphragmatic|extraluminal free? air|gas",
    ),
    "soft tissue gas": Condition("serious", "subcutaneous|surgical|tissue|wall emphysema|air|gas"),
    "organ gas": Condition("serious", ""),
    "hemorrhage": Condition(
        "serious", "hemorrhag*, haemorrhag*, hematoma, haematoma, bleed*, blood, blood product"
    ),
    "infarct": Condition("serious", "infarct*, stroke, ischemi*, ischaemi*"),
    "clot": Condition("serious", "embol*, thromb*, clot, dvt, filling defect"),
    "adenopathy": Condition("serious", "adenopathy, lymphadenopathy"),
    "cavity": Condition("serious", "cavity, cavitary, cavitat*", None, "lung"),
    "tuberculosis": Condition("serious", "tubercul*, tb", None, "lung"),
    "pericardial effusion": Condition("serious", "hemopericardium", None, "heart"),
    "shift": Condition("serious", "shift*"),
    "mass effect": Condition("serious", "mass effect"),
    "foreign body": Condition(
        "serious", "foreign body|object|material, retained surgical, bullet, projectile, shrapnel"
    ),
    "vertebral deformity": Condition(
        "chronic", "wedge|compression deformity, wedging, height loss, loss of height", None, "bone"
    ),
    "enlargement": Condition("acute", "enlarged, enlargement"),
    "widening": Condition("acute", "widened, widening, wide"),
    "prominence": Condition("incidental", "prominen*, fullness, accentuat*, coarse*"),
    "dilation": Condition("acute", "dilat*, disten*"),
    "thickening": Condition("acute", "thicken*"),
    "fluid": Condition("acute", "fluid, collection"),
    "gas": Condition("acute", "air, gas"),
    "absence": Condition(
        "serious",
        "nonvisualiz*, nonopacif*, noncompress*, nonenhanc*, loss of, loss of the? normal, lost,"
        "replaced by, cannot|not be? made out, cannot|not be compressed,"
        " no longer be? made out,"
        " far from normal, than normal, twice|time the? normal,"
        "above|beyond|exceed the? upper? limit of normal",
    ),
    "measurement": Condition("acute", ""),
    "blunting": Condition("chronic", "blunt*", None, "pleura"),
    "emphysema": Condition(
        "chronic",
        "emphysema*, copd, obstructive lung|pulmonary|airway? disease, chronic lung disease",
    ),
    "bulla": Condition("chronic", "bulla, bullae, bullous, bleb"),
    "hyperinflation": Condition(
        "chronic",
        "hyperinflat*, hyperexpan*, overinflat*, overexpan*, hyperaerat*, hyperlucen*,"
        "air trapping, hyper expanded|inflated, high|large|increased lung volume",
    ),
    "low volumes": Condition(
        "chronic",
        "hypoinflat*, underinflat*, hypoventilat*,"
        "low|lower|decreased|diminished|reduced lung? volume,"
        "volume is|are|remain? mildly|slightly|somewhat|very? low|decreased|diminished,"
        "poor|shallow inspiration",
    ),
    "hernia": Condition("chronic", "hernia"),
    "elevation": Condition("incidental", "elevat*, eventration, diaphragmatic hump"),
    "flattening": Condition("incidental", "flatten*, increased retrosternal|ap"),
    "crowding": Condition("incidental", "crowd*"),
    "granuloma": Condition(
        "incidental",
        "granulom*, granulomatous disease|infection|process, histoplasmosis infection?",
    ),
    "calcification": Condition("incidental", "calcif*, calcium, phlebolith"),
    "atherosclerosis": Condition("incidental", "atheroscler*, atheroma*"),
    "tortuosity": Condition("incidental", "tortu*, torturous, unfold*, ectatic, ectasia, uncoil*"),
    "degeneration": Condition(
        "incidental",
        "degenerat*, spondylosis, spondylotic, osteophyt*, arthritic, arthritis, osteoarthr*,"
        "spur*, callus, arthropathy, dish, senescent, syndesmophyte, djd, desiccation,"
        "spondylitic, enthesophyte",
    ),
    "curvature": Condition(
        "incidental",
        "scolio*, dextroscolio*, levoscolio*, kypho*, curvature, dextrocurv*, levocurv*,"
        "dextroconvex, levoconvex, dextro|levo convex, exaggerated thoracic? kyphosis",
    ),
    "osteopenia": Condition("incidental", "osteopeni*, osteoporo*, demineraliz*"),
    "deformity": Condition("incidental", "deformity"),
    "pectus": Condition("incidental", "pectus excavatum|carinatum? deformity?"),
    "surgery": Condition(
        "incidental",
        "surgery, surgical*, postsurgical, postoperative, postop, post op|operative|surgical,"
        "clip, stent, sternotomy, cabg, bypass, graft*, suture, staple, wire, fusion, fixation,"
        "hardware, screw, prosthe*, arthroplasty, replacement, resect*, repair, implant*,"
        "vertebroplasty, anchor, surgically absent|removed, thoracotomy,"
        "revascularization, gastric band|banding, tipss, cerclage, kyphoplasty, amputation",
    ),
    "artifact": Condition(
        "incidental",
        "artifact*, artefact*, nipple shadow?, skinfold, skin fold, fat pad, jewelry, piercing,"
        "epicardial|epipericardial|pericardial|mediastinal fat, summation, superimposition,"
        "clothing, bra, clasp, necklace, hair? braid,"
        "azygos lobe|fissure, nipple ring, limbus, cervical|bifid rib",
    ),
    "benign cyst": Condition(
        "incidental", "simple|benign renal|hepatic|cortical|liver? cyst, bone island"
    ),
    "small vessel disease": Condition(
        "incidental", "microvascular|vessel ischemic? disease|change, microangiopath*, involution*"
    ),
}

# Each is a condition of its own, named by its first wording. None can be learned as incidental.
SERIOUS = """
abscess; aneurysm*; pseudoaneurysm; dissect*; ruptur*; perforat*; obstruct*; occlu*; torsion;
volvulus; intussuscept*; strangulat*; incarcerat*; herniat*; extru*; hydrocephalus;
ventriculomegaly; tension; tamponade; dislocat*; sublux*; tear, torn; lacerat*; contusion;
extravasat*; necro*; gangren*; empyema; hemothorax, haemothorax; pneumomediastinum;
pneumopericardium; pneumatosis; pneumocephalus; hydronephrosis, hydroureteronephrosis; appendicitis;
cholecystitis; pancreatitis; diverticulitis; osteomyelitis; discitis; pneumonitis; aspiration;
lytic, osteolytic; destruct*; erosion, erosive, eroded; spiculat*; retropuls*; stenosis, stenoses,
stenotic; compression, compressing, compressed, compresses; restricted diffusion,
diffusion restriction, restrict diffusion; effac*; leak*; fistula; ectopic; invasion, invading,
invades, invasive; ascites; lymphoma; sarcoma; miliary;
diaphragmatic hernia;
septic; broken; avuls*; disrupt*; dehiscen*; ileus;
impinge*; inflamed; nondiagnostic; injury; swelling, swollen; hypodens*, hypoattenuat*,
low attenuation|density; hyperdens*, hyperattenuat*, high attenuation|density
"""

# Words with these endings or beginnings name a disease, even in a list of normal things.
DISEASE_ENDINGS = (
    *("itis", "oma", "omata", "osis", "iasis", "pathy", "megaly", "cele", "ectasis", "thorax"),
    *("listhesis", "lysis", "plasia", "malacia", "trophy", "lith", "cyst", "stone", "calculus"),
)
DISEASE_BEGINNINGS = ("pneumo", "hemo", "haemo", "hydro", "pyo")

_AIRLESS = ("liver", "portal", "bile", "gallbladder", "kidney", "bladder", "uterus", "pancreas")
# What a general word means in a place: "enlarged" said of the heart is cardiomegaly.
IN_PLACE = {
    ("enlargement", "heart"): "cardiomegaly",
    ("prominence", "heart"): "cardiomegaly",
    ("enlargement", "left atrium"): "cardiomegaly",
    ("enlargement", "right atrium"): "cardiomegaly",
    ("dilation", "heart"): "cardiomegaly",
    ("enlargement", "mediastinum"): "full mediastinum",
    ("prominence", "mediastinum"): "full mediastinum",
    ("widening", "mediastinum"): "wide mediastinum",
    ("enlargement", "node"): "adenopathy",
    ("prominence", "interstitium"): "markings",
    ("thickening", "interstitium"): "markings",
    ("prominence", "marking"): "markings",
    ("fluid", "pleura"): "effusion",
    ("fluid", "fissure"): "effusion",
    ("fluid", "pericardium"): "pericardial effusion",
    ("effusion", "pericardium"): "pericardial effusion",
    ("gas", "pleura"): "pneumothorax",
    ("gas", "diaphragm"): "free air",
    ("gas", "mediastinum"): "pneumomediastinum",
    ("gas", "pericardium"): "pneumopericardium",
    ("gas", "brain"): "pneumocephalus",
    **{("gas", organ): "organ gas" for organ in _AIRLESS},
    ("thickening", "pleura"): "pleural thickening",
    ("thickening", "fissure"): "pleural thickening",
    ("scarring", "pleura"): "pleural thickening",
    ("deformity", "vertebra"): "vertebral deformity",
    ("absence", "height"): "vertebral deformity",
    ("calcification", "node"): "granuloma",
    ("calcification", "hilum"): "granuloma",
    ("calcification", "aorta"): "atherosclerosis",
}

# Where the findings state a key, an impression may state any of its values.
IMPLIES = {
    "hydropneumothorax": {"pneumothorax"},
    "collapse": {"atelectasis"},
    "opacity": {"density"},
    "interstitial disease": {"markings", "opacity"},
    "wide mediastinum": {"full mediastinum"},
    "emphysema": {"hyperinflation"},
    "metastasis": {"tumor"},
    "mass": {"lesion"},
    "nodule": {"lesion"},
    "pacemaker": {"device"},
    "atherosclerosis": {"calcification"},
    "vertebral deformity": {"deformity"},
}

# Denying one of a family while the findings state another would mislead.
FAMILIES = (
    {"opacity", "density", "consolidation", "pneumonia", "tuberculosis", "cavity", "aspiration"},
    {"mass", "nodule", "lesion", "tumor", "metastasis", "adenopathy"},
    {"edema", "heart failure"},
    {"pneumothorax", "hydropneumothorax"},
    {"effusion", "hydropneumothorax", "hemothorax", "empyema"},
    {"atelectasis", "collapse"},
)
