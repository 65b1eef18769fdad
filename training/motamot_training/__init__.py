"""From labelled posts to a checkpoint, and the means to judge one."""

# First, since it turns off the telemetry of the libraries that this package imports.
import motamot  # noqa: F401
