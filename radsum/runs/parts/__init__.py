"""How a step trains one part of the ensemble, afresh or from the champion's."""
