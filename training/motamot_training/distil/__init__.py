"""From labelled posts to the many softly labelled texts that the CNN learns from."""
