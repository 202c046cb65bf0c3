FROM python:3.12-slim

ARG LANGUAGES="en es pt"
ENV LOQUELA_HOME=/data LOQUELA_PIPELINES=/opt/pipelines NUMBA_CACHE_DIR=/tmp/numba PYTHONUNBUFFERED=1

COPY . /src
RUN pip install --no-cache-dir "/src[s3]" \
    && LOQUELA_HOME=/tmp/build loquela fetch $LANGUAGES \
    && chmod -R a+rX /opt/pipelines \
    && rm -rf /src /tmp/build /tmp/numba \
    && useradd --create-home --uid 1000 loquela \
    && install -d -o loquela -m 700 /data

USER loquela
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["loquela"]
