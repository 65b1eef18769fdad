"""From the models' numbers to published results. A package apart, since it is compiled whole."""
