# Praat has no wheel for Linux on Arm, so the packages are installed in a stage that has compilers.
FROM python:3.12 AS build

COPY . /src
RUN python -m venv /opt/loquela && /opt/loquela/bin/pip install --no-cache-dir "/src[s3]"

# Workers have no route out of the stack, so the image holds their models.
ARG LANGUAGES="en es pt"
ARG RECOGNISER=small
ENV LOQUELA_HOME=/tmp/build LOQUELA_PIPELINES=/opt/models/pipelines LOQUELA_SPEECH_MODELS=/opt/models/speech
RUN LOQUELA_RECOGNISER=$RECOGNISER /opt/loquela/bin/loquela fetch --recogniser $LANGUAGES && chmod -R a+rX /opt/models

FROM python:3.12-slim

ENV PATH=/opt/loquela/bin:$PATH LOQUELA_HOME=/data
ENV LOQUELA_PIPELINES=/opt/models/pipelines LOQUELA_SPEECH_MODELS=/opt/models/speech
ENV NUMBA_CACHE_DIR=/tmp/numba PYTHONUNBUFFERED=1

COPY --from=build /opt /opt
RUN useradd --create-home --uid 1000 loquela
RUN install -d -o loquela -m 700 /data /backups

USER loquela
VOLUME /data /backups
EXPOSE 8000
ENTRYPOINT ["loquela"]
