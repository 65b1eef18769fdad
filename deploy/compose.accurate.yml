# Serves the accurate model: see docs/deployment.md.
services:
  worker:
    build:
      args:
        MODEL: accurate
    environment:
      MOTAMOT_MODEL: /opt/motamot/accurate
