from radsum.inference.backends.inputs import model_input


def test_capitals_and_stray_stops_read_as_plain_text():
    text = model_input("LUNGS:  CLEAR.. A 1.5 CM\nNODULE. .", "Cough.")
    assert text == "Lungs: Clear. A 1.5 cm nodule. || Cough."
