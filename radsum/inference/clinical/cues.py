"""The words that are not abnormalities: what they do to the words around them.

Each table maps a kind of word to its values, `;` between values, in the notation of `conditions`.
"""

CUES = {
    # These deny or qualify what follows them...
    "no": """
        no, neither, negative for, lack of, nothing, rather than, mimic, mimicking, simulate,
        simulating; free|clear|devoid of; absence of;
        without, w o, with no|out
    """,
    "not": "not, not yet, yet to, never, cannot, nt, fail|failed to",
    "gone": """
        resolution|removal|clearing|clearance|evacuation|reexpansion|withdrawal of, extubat*
    """,
    "maybe": """
        not possible to exclude, not possible to rule out,
        possible, possibly, possibility, may, maybe, might, could, can, perhaps, question*, query,
        equivocal, probable, probably, likely, presum*, suspect, suspicion, suspicious, concern,
        concerning, worrisome, suggest*, favor*, favour*, consider, differential, potential*,
        apparent, alternatively, either, thought|believed to be,
        cannot|not entirely|completely|definitely? exclude, cannot|not rule out,
        not clear|certain|known whether|if, unclear|uncertain whether|if,
        cannot|not be? said|determined|established|known|told whether|if,
        difficult|unable|hard|impossible to exclude,
        difficult|unable|hard|impossible to rule out
    """,
    "history": "history|hx of, h o, treated for",
    "advice": """
        recommend*, advis*, correlat*, follow up, followup, if, should, please, evaluate|assess for,
        evaluation|assessment|sensitivity|insensitive|sensitive for, rule out, r o, to exclude,
        for evaluation of, may|could|can|might obscure|mask|hide,
        to further? evaluate|assess|characterize|document|ensure|confirm, helpful, warranted,
        study|exam|examination|radiograph|ct|ultrasound does|do not exclude,
        may|might not be, be obtained|performed|useful|missed|occult,
        suggest ct|mri
    """,
    # ...and these what precedes them.
    "none": """
        none, absent, negative, nil, ruled out, excluded
    """,
    "resolved": """
        resolved, removed, cleared, disappeared, discontinued, reexpanded, re expanded, evacuated,
        no longer, gone, removal, resolution, pulled out
    """,
    "doubt": """
        should|must|may|could|can also? be considered|excluded,
        cannot|not be? entirely|completely|definitely|totally|fully? be? excluded,
        cannot|not be? entirely|completely|definitely? ruled out, suspected, questioned, unlikely,
        is|are|remain also? possible|likely|probable|favored|favoured|suggested,
        be considered, a consideration|possibility, in the differential
    """,
    "normal": """
        crisp, sound, uniform*, nonwidened, well centred|centered, left aortic arch,
        normal, normally, unremarkable, clear, intact, patent, preserved, maintained, wnl, sharp,
        symmetric*, homogeneously, decompressed, satisfactory, appropriate, appropriately, adequate,
        adequately, well expanded|aerated|inflated|aligned|positioned|seated, good, anatomic,
        physiologic*, nonenlarged, nondilated, nondistended, nonobstructive, unobstructed,
        is|are midline, in the? midline, compressible, age appropriate, within the? limit,
        upper limit|range of? normal, homogeneous, smooth, smoothly contoured|marginated,
        well pneumatized|pneumatised,
        nad, nl, evenly distributed, is|are distinct|aerated, are open, angle is|are free,
        equally translucent|lucent|aerated, codominant, circle of willis is complete,
        well opacified|hydrated|formed|corticated, physiologically|partially distended,
        underdistended, gallbladder is contracted, small|large? bowel|colon is|are collapsed,
        lateral mass is|are well? aligned|intact|symmetric|normal, compress fully|completely,
        spontaneous|phasic flow, three vessel aortic? arch,
        hepatopetal, antegrade, well distended, anteverted, retroverted, congruent, ok, okay,
        look fine, is|are spared, capacious, commensurate, excellent,
        regular,
        unrevealing, uninjured, preservation of, standard|expected position,
        bladder|stomach is collapsed|empty, compress easily|normally|readily, widely patent,
        is|are|remain seated, skeletally immature|mature, symmetric nephrogram
    """,
    # Abnormal when absent.
    "expected": """
        flow, blood flow, flow void, perfusion, peristalsis, enhance, fill, opacify, compress,
        heartbeat, cardiac activity|motion, heart motion|beat|activity|tone,
        excretion, differentiation, compressibility, filling, waveform, jet, amniotic fluid
    """,
    "join": "and, &, as well as, plus; or, nor, /, and / or; versus, vs",
    "with": """
        with, along|together|associated with, containing, causing, resulting in, producing,
        accompanied by, in addition to, due|secondary|related|owing to, because of, caused by,
        including, revealing, unmasking, uncovering, leaving
    """,
    "means": """
        consistent|compatible with, in keeping with, represent*, reflect*, indicat*, diagnostic of
    """,
    "break": """
        but, however, although, though, whereas, while, yet, except for?, apart|aside from,
        other than, besides, with the? exception of, save for, despite, otherwise, specifically,
        were it not for, if not for
    """,
    "since": "after, following, status post, s / p",
    "which": "which, that",
    "there": "there",
    "article": "a, an, the, this, these, it, they, its, some",
    "verb": """
        is, are, was, were, be, been, has, have, had, appear, appeared, remain, seem, look, does,
        do, did, show, demonstrate, reveal, measure, lie, terminate, end, project, extend, persist,
        continue, contain, course, overlie
    """,
    "seen": """
        see, identify, detect,
        seen, noted, identified, present, demonstrated, visualized, visualised, visible, evident,
        appreciated, detected, observed, shown, found, appreciable, redemonstrat*,
        confirmed, reproduced, supported, discernible, perceptible, conspicuous
    """,
    "before": """
        prior, previous, previously, earlier, comparison, compared, preceding, since, yesterday
    """,
    "preposition": """
        in, within, at, on, of, over, along, to, into, from, for, by, involving, throughout
    """,
    "grade": """
        mild, gentle,
        mildly, slight, slightly, minimal, minimally, minor, small, tiny, trace, subtle,
        little;
        moderate, moderately, medium;
        severe, severely, marked, markedly, large, massive, massively, huge, extensive, advanced,
        giant, high grade, complete, near complete, total;
        borderline
    """,
    "change": """
        new, newly, developed, developing, development, interval appearance;
        recurred, reaccumulated, reappeared, returned;
        worse, worsen*, increasing, enlarging, growing, grown, growth, larger, progress*, bigger,
        doubled, tripled,
        interval increase|enlargement, increase|increased in size, has|have increased|enlarged;
        better, improv*, decreasing, resolving, smaller, interval decrease, has|have decreased,
        decrease|decreased in size,
        partial|incomplete|near|slight interval? resolution|clearing of?,
        near|nearly|almost complete resolution|clearing of?,
        partially|partly|nearly|almost|mostly|largely|incompletely completely|entirely?
            resolved|cleared|disappeared|gone, all but resolved|cleared|gone;
        stable, stability, unchanged, similar, persistent, persist, persisting, continued, again,
        redemonstrat*, residual, known, remain,
        no|without significant|appreciable|substantial? interval?
            change|increase|improvement|decrease,
        not significantly|appreciably|substantially? changed|improved;
        old, healed, remote, chronic, chronically, sequela, sequelae, longstanding;
        acute, acutely, active, subacute, recent
    """,
    # A description that needs support in the findings, but is no abnormality by itself.
    "quality": """
        focal, focally; patchy; streaky, strandy; linear, bandlike, band, platelike, plate like,
        discoid, curvilinear; subsegmental; segmental; diffuse, diffusely, widespread, generalized;
        scattered; multiple, several, numerous, innumerable, multifocal, multilevel, few; vague,
        faint, hazy, ill defined; round, rounded, oval, ovoid; dense, densely; layering; loculated;
        healing;
        nondisplaced; noncalcified; indeterminate, indeterminant; nonspecific; benign; partial,
        partially, partly; anterior, anteriorly; posterior, posteriorly; medial, medially; central,
        centrally; peripheral; proximal; distal; superior; inferior; dependent; compressive,
        passive;
        increased, increase; decreased, decrease, reduced, diminished; low; high; discrete;
        solitary, single; two; three; four; five; six; dual; early; wedge; horizontal; punctate;
        thin, thin walled; circumscribed;
        subcentimeter; radiopaque, radiodense; metallic; fat|fluid containing|filled; confluent;
        biventricular;
        above; below, beneath, under; anterolateral; posterolateral; bridging, flowing
    """,
    # Says that something is wrong, but not what.
    "wrong": "abnormal, abnormality, abnormally, disease, process, pathology, finding, change",
    "filler": """
        air|gas and stool, stool and air|gas, fibroglandular density|tissue, follicle, psoas,
        middle ear cavity, isthmus, bicipital groove, biceps, long head, spherical, reach,
        conventional, high|low|spatial|contrast|temporal resolution, year|yr|month|week old,
        at|on|this|current|week|month|year follow up, at|on|this|current followup,
        no|not less|fewer|more than, not insignificant|inconsiderable, this|it is not a new,
        no ct|mr|mri|sonographic|radiographic? correlate for|to, n / a, applicable,
        limitation, solid organ,
        obscured by overlying? bowel gas, sequence, flair,
        hour, minute, respiratory, criteria, assumed, distributed, pass, passing,
        window, s shaped,
        underpenetration, limiting, reached, duplex, neonatal, too small to characterize,
        even, continuous, visceral, no|without doubt|question, showed, revealed,
        midshaft, inlet, outlet, cartilage, cartilaginous, surface, tubing, vena, cava, cuff,
        brachiocephalic, innominate, cervicothoracic, coracoid, acromion, acromial, manubrium,
        sternoclavicular, costovertebral, intercostal, interspace, pedicle, spinous, tuberosity,
        apophysis, substernal, presternal, parasternal, paravertebral, infraclavicular, plantar,
        dorsal, volar, ventral, caudal, cranially, cephalad, anteromedial, posteromedial,
        anteroposterior, posteroanterior, superolateral, inferolateral, unilateral, ipsilateral,
        contralateral, aortopulmonary, cardiothymic, cardiomediastinum, cardiovascular, bearing,
        nonrib, she, he, her, his, their, shielded, shield, positioner, gown, electronic,
        approximating, performance, direct, notification, documented, called, esophagram, barium,
        obese, penetration, penetrated, underpenetrated, magnification, magnified, centered,
        expiratory, expiration, apicolordotic, kyphotic positioning, bedside, repeat, initial,
        some|most|many|several of which appear|are|look old|healed|chronic|remote|calcified,
        previously|formerly normal|clear|unremarkable|intact|patent,
        as, also, than, more, most, less, greater, very, so, such, any, all, each, other, another,
        both, only, now, still, then, here, where, when, whose, what, well, much, about, around,
        approximately, up, out, down, off, near, through, across, between, toward, adjacent,
        overlying, underlying, surrounding, associated, superimposed, projecting, projected,
        located, situated, lying, coursing, extending, terminating, measuring, measured, appearing,
        being, having, showing, demonstrating, would, will, given, allowing, accounting,
        considering, evidence, sign of|to, feature, appearance, configuration, contour, silhouette,
        shadow, outline, border, margin, size, sized, shape, caliber, calibre, diameter,
        dimension, length, width, thickness, volume, position, positioned, positioning, location,
        alignment, aligned, structure, tissue, space, area, region, zone, field, portion, part,
        aspect, level, side, sided, segment, angle, sulcus, recess, junction, wall, body, head,
        shaft, tip, arch, knob, root, main, trunk, branch, pole, tail, dome, lumen, loop, gland,
        organ, system, tract, fossa, compartment, parenchyma, parenchymal, cortex, cortical,
        midline, stripe, cage, ascending, descending, internal, external, transverse, common, deep,
        superficial, amount, degree, extent, number, focus, foci, pattern, distribution, type,
        nature, etiology, component, limit, range, age, patient, year, month, week, day, today,
        time, date, dated, interval, interim, current, overall, general, gross, definite,
        definitive, convincing, obvious, overt, significant, specific, typical, usual, expected,
        remainder, remaining, rest, additional, further, same, relative, somewhat, better, best,
        particular, notable, note, made, incidental, exam, examination, study, image, imaged,
        imaging, view, film, radiograph, radiographic, radiography, x, xray, ray, cxr, ct, cta, mr,
        mri, ultrasound, sonographic, doppler, scan, series, projection, frontal, lateral,
        pa, ap, portable, supine, upright, erect, semi, oblique, decubitus, lordotic, axial,
        coronal, sagittal, weighted, technique, technical, protocol, contrast, intravenous, iv,
        oral, with|without intravenous|iv|oral? contrast, with and without intravenous|iv? contrast,
        obtained, performed, provided, submitted, acquired, available, reviewed, consist, include,
        included, limited, rotated, rotation, motion, habitus, quality, exposure, inspiration,
        inspiratory, effort, factor, evaluation, evaluated, assessment, assessed, clinical, setting,
        context, described, detailed, report, result, impression, history, expanded, inflated,
        aerated, aeration, expansion, inflation, place, placed, placement, inserted, insertion,
        lead, line, monitor*, ekg, ecg, status, post, based, preoperative, one, cm, mm, s, t, l, c,
        signal, intensity, attenuation, echogenicity, echotexture, color, mineralization,
        bone density, bowel? gas pattern, bowel|colonic gas, stool, air filled, gas filled,
        flow limiting, not only, not well, not optimally|fully, of note, hemodialysis, dialysis,
        tunneled, chamber, bipolar, median, marker, material, without and with, gadolinium,
        morphology, architecture, excrete, augmentation, phasicity, relevant, instead, support,
        anatomy, curve, lordosis, content, density of the? bone,
        pleural|thoracic|chest|abdominal|peritoneal|uterine|nasal|oral|endometrial cavity, pain,
        cough, fever, dyspnea, fall, symptom, suboptimal, fossae, biopsy, fat, multiplanar,
        multisequence, noncontrast, unenhanced, enhanced, administration, reformat*, reconstruct*,
        grayscale, outside, ago, once, already, dictation, addition, kub, tomogra*, computed,
        swimmer, chin, degraded, detail, combination, beyond, last, whether, consistent, element,
        visualization, relating, uncertain, unclear, acuity, positional, cassette, overlap*,
        obscure, accessory, undergone, resultant, subsequent, primary, formation, entire,
        indwelling, exchanged, procedure, closure, orthopedic, marginal, vicinity, course,
        characterization, corresponding, correspond, attributed, explained, relate, top, back
    """,
}
