"""Keyword tests that decide which section a statement belongs to. They don't interpret findings.

The word lists favour recall: text that may be a finding is treated as one.
"""

import re

_WORD = re.compile(r"[^\W\d_]+")
# Abbreviations and list numbers, whose full stop doesn't end a sentence.
ABBREVIATION = re.compile(
    r"(?:\b(?:drs?|prof|mrs?|ms|st|vs|approx|e\.g|i\.e|ext|tel|(?-i:[A-Z]))|^\W*\d\d?)$",
    re.IGNORECASE,
)
_LOWER_CASE_LETTERS = bytes(code if bytes([code]).isalpha() else 32 for code in range(256)).lower()


def _any_of(stems: str, whole: str = "") -> re.Pattern[str]:
    """Matches words that begin with one of `stems` or equal one of `whole`. `_` is a space."""
    choices = [*(rf"{stem}\w*" for stem in stems.split()), *whole.split()]
    return re.compile(rf"\b(?:{'|'.join(choices).replace('_', '[ -]')})\b", re.IGNORECASE)


_DISEASE = _any_of(
    "absces adenopath aneurysm appendic ascit aspirat atelecta atroph avuls bleed blunt bronchiect"
    " bulg bulla calcif calcul[iu] cancer cavit[ay] collaps collection compress congest consolidat"
    " contus cyst(?!ogra) deform degenerat dehisc dilat disloc displac dissect disten diverticul"
    " o?edema effac effusion embol emphysem enlarg erosi extravas fibro(?!scan) fistul fractur"
    " gallstone ha?emato ha?emorrh ha?emothora herni hydro hyper(?!link) hypo(?:den|ech|att|int)"
    " impinge infarct infect infiltrat inflam injur intussus ischa?em lacerat leak lesion lucen"
    " malign malposit metasta narrow necro neoplas nodul obstruct occlu opaci osteo perforat plaque"
    " pneumo polyp protru ruptur scar sclero spondyl steno strictur sublux swell tamponade thicken"
    " thromb torsion tumou?r ulcer volvul widen",
    r"mass masses tears? torn stones? clots? fluid air gas shift ileus stroke foreign_body tube"
    r" catheter disease mainstem ptx pe dvt sah sdh ich sbo aaa chf \w{2,4}_?rads"
    r" (?!diagnos|prognos|thomas|paloma|oklahoma|tacoma|diploma)\w{2,30}(?:itis|osis|omas?|megaly"
    r"|pathy|ectasia|ectasis|lithiasis|plasia|cele|penia|malacia|listhesis)",
)
_ANATOMY = _any_of(
    "abdom adnex adrenal airway aort append arter basal biliar bladder bowel brain breast bronch"
    " cardi carotid cerebr cerebell cervi cortex cortic crani diaphragm femor fet[au] gallbladder"
    " hepat iliac infratent joint kidney ligament liver lumbar lymph mediastin menisc musc musculat"
    " orbit osseous ovar pancrea parenchym pelvi pericard periton pleura prostat pulmonar renal"
    " retroperit sinus skelet skull spin[ae] sple[en] stomach supratent tendon testi[cs] thora"
    " thyroid tissue trache ureter uter vascul ventric vertebr vessel",
    r"bones? bony chest colon cord discs? head heart hil(?:a|ar|um) hips? knees? lobes? lungs? neck"
    r" nodes? ribs? shoulders? valves? veins? lines tubes devices left right bilateral [ctls]\d\d?",
)
_OBSERVATION = re.compile(
    r"\bthere (?:is|are|has|have|was|were|remains?)\b|^\W{0,4}no\b"
    r"|\b(?:ab)?normal|\b(?:unremarkable|clear|intact|patent|preserved|stable|unchanged|negative"
    r"|benign|grade|stage|category"
    r"|seen|noted|identified|observed|present|visible|demonstrate[sd]?|show(?:s|ing)?|reveals?|appears?"
    r"|measur(?:es?|ing)|increased|decreased|worse\w*|improved|resolved|developed|new|now|larger?"
    r"|small(?:er)?|mild\w*|moderate|severe|limited|non-?diagnostic|not (?:performed|done))\b",
    re.IGNORECASE,
)
_MODALITY = _any_of(
    r"radiogra ultraso sonogra tomogra mammogra angiogra arteriogra fluorosc echocardiogra urogra"
    r" scintigra hysterosalping",
    r"ct cta hrct mri? mra mrcp (?-i:US) xr cxr kub pet x_?rays? scans? doppler duplex resonance",
)
_EXAM = _any_of(
    "acqui administ axial compar contrast coronal exam gadolin helical inject multiplanar perform"
    " obtain project protocol reconstruct reformat sagittal scanner sequenc slice spiral techni"
    " transducer",
    r"none views? study studies images? imaging films? priors? previous portable frontal lateral ap"
    r" pa dose dlp ctdi\w* probe tesla planes? weighted available \d{1,4}[/.-]\d\d?[/.-]\d{2,4}",
)
# Phrases such as "to exclude embolism", which name a disease without reporting it.
_PURPOSE = re.compile(
    r"(?:[\w-]{1,20} ){1,3}(?:protocol|screening)\b"
    r"|\b(?:to (?:evaluate|assess|exclude|detect)|(?:evaluation|assessment) (?:of|for)"
    r"|rule out|r/o)(?: [\w-]{1,20}){1,4}|\bfluid[ -](?:attenuated|sensitive)|dark-fluid"
    r"|\b(?:tube (?:current|voltage)|(?:graded|with) compression)",
    re.IGNORECASE,
)
_NO_EARLIER_STUDY = re.compile(
    r"\bno (?:\w{1,12} ){0,2}(?:prior|previous|earlier|comparison|contrast)", re.IGNORECASE
)
_HISTORY = re.compile(
    r"\?|\b(?:history|hx|h/o|s/p|r/o|rule out|eval\w*|assess|query|question|suspected|known|please"
    r"|years?[ -]old|y/?o|present(?:s|ing|ed)|complain\w*|pain|fever|cough|follow[ -]?up)\b",
    re.IGNORECASE,
)
_ADVICE = _any_of(
    "recommend advis suggest consider correlat consult(?!ant) refer(?!r?ing|ence) repeat biops",
    "follow_?up further months? weeks? annual routine",
)
_ORGANISATION = _any_of(
    "hospital clinic(?!al) cent(?:er|re) department institut universit radiolog associates",
    "health healthcare medical trust street road avenue suite ward unit",
)


def words(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def tokens(text: str) -> list[str]:
    """Like `words`, but ASCII only and much faster."""
    return text.encode("ascii", "replace").translate(_LOWER_CASE_LETTERS).decode().split()


def label_tokens(text: str) -> list[str]:
    """The last words before each colon, number sign or dash."""
    if ":" not in text and "#" not in text and "- " not in text:
        return []
    before = text.replace("#", ":").replace("- ", ":").split(":")[:-1]
    return tokens(" ".join([each[-40:].rstrip(". ").rpartition(". ")[2] for each in before]))


def diseases(text: str) -> set[str]:
    """The words that name an abnormality."""
    return {word.lower() for word in _DISEASE.findall(text)}


def anatomy(text: str) -> set[str]:
    return {word.lower() for word in _ANATOMY.findall(text)}


def names_modality(text: str) -> bool:
    return _MODALITY.search(text) is not None


def mentions_exam(text: str) -> bool:
    return bool(_MODALITY.search(text) or _EXAM.search(text))


def is_technique(text: str) -> bool:
    """Whether it describes only the technique or the comparison study."""
    return mentions_exam(text) and not may_be_finding(text)


def is_title(text: str) -> bool:
    """A letterhead or the study's name, such as "Fracture Clinic" or "CT PULMONARY EMBOLISM"."""
    if text.endswith(".") or len(text) > 120 or _OBSERVATION.search(text):
        return False
    if _ORGANISATION.search(text):
        return not any(len(word) > 3 and word.islower() for word in text.split())
    return _MODALITY.search(text[:30]) is not None and (text.isupper() or text.istitle())


def is_observation(text: str) -> bool:
    """Whether it is worded as an observation, normal or abnormal."""
    return _OBSERVATION.search(_NO_EARLIER_STUDY.sub("", text)) is not None


def may_be_finding(text: str) -> bool:
    if is_title(text):
        return False
    return is_observation(text) or _DISEASE.search(_PURPOSE.sub("", text)) is not None


def sounds_like_history(text: str) -> bool:
    return _HISTORY.search(text) is not None and not is_observation(text)


def is_advice(text: str) -> bool:
    return _ADVICE.search(text) is not None
