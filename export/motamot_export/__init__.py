"""From a trained CNN and SVM to a checked bundle."""

# First, since it turns off the telemetry of the libraries that this package imports.
import motamot  # noqa: F401
