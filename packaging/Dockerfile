# build.py puts this file beside the binary and the model, in dist/image. Build it there.
ARG BASE=gcr.io/distroless/cc-debian12:nonroot
FROM $BASE

COPY toolcrib /usr/local/bin/
COPY LICENSE /usr/share/doc/toolcrib/
COPY --chown=65532:65532 huggingface /opt/huggingface
ENV HF_HOME=/opt/huggingface HOME=/home/nonroot

# By number, so that Kubernetes can tell that it is not root.
USER 65532:65532
WORKDIR /home/nonroot
ENTRYPOINT ["/usr/local/bin/toolcrib"]
CMD ["--help"]
# The model, all-MiniLM-L6-v2, is under the Apache licence.
LABEL org.opencontainers.image.licenses="MIT AND Apache-2.0"
