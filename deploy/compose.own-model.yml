# Serves the bundle that $MODELS/current points to: see docs/deployment.md.
services:
  worker:
    environment:
      MOTAMOT_MODEL: /models/current
    volumes:
      # The folder around the bundles, since a mount of one bundle would stay on that one.
      - ${MODELS:?set MODELS to the folder that holds your bundles}:/models:ro
