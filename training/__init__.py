"""From labelled posts to a checkpoint, and the means to judge one."""
