"""Who becomes champion: the gate, the decisions and their audit."""
