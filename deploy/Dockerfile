# From the repository's root: docker build -f deploy/Dockerfile -t motamot:0.2.0 .
ARG PYTHON_IMAGE=python:3.11.13-slim-bookworm

FROM ${PYTHON_IMAGE} AS build
WORKDIR /src
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY worker worker
COPY export export
COPY training training
RUN python -m venv --without-pip /opt/motamot
RUN python -m pip --python /opt/motamot/bin/python install --constraint constraints.txt '.[avro]'
# Compiles the tokeniser now, since a read-only container could not keep the result.
RUN /opt/motamot/bin/python -m motamot.precompile
# With --build-arg MODEL=accurate, the image also holds that model, at /opt/motamot/accurate.
ARG MODEL=default
RUN if [ "$MODEL" != default ]; then \
        python -m pip --python /opt/motamot/bin/python install --constraint constraints.txt '.[accurate]' \
        && /opt/motamot/bin/motamot download "$MODEL" --out /opt/motamot/accurate \
        && chmod -R a+rX /opt/motamot/accurate; \
    fi

FROM ${PYTHON_IMAGE}
COPY --from=build /opt/motamot /opt/motamot
# NumPy's BLAS would start a thread for each of the host's cores, whatever the container may use.
ENV PATH=/opt/motamot/bin:$PATH \
    MOTAMOT_METRICS_HOST=0.0.0.0 \
    OPENBLAS_NUM_THREADS=1 \
    ORT_DISABLE_TELEMETRY=1 \
    HF_HUB_DISABLE_TELEMETRY=1
# A number, so that Kubernetes can tell that it is not root.
USER 10001:10001
EXPOSE 9108
# No shell in between: the worker is process 1, and gets SIGTERM and SIGHUP itself.
ENTRYPOINT ["motamot"]
CMD ["run"]
