# codeact builds this image itself. It adds requirements.txt, which pins the host's own
# libraries, and wheels/, which is empty unless CODEACT_WHEELS names a folder to install from.
ARG BASE=python:3.13-slim
FROM ${BASE}

RUN python3 -m venv /opt/venv
ENV PATH=/opt/venv/bin:$PATH
COPY requirements.txt /opt/
COPY wheels/ /opt/wheels/
ARG PIP_OPTIONS=
# The root is read-only at run time, so bytecode has to be written now. pip would use one core, and
# spend half of its time on the libraries' own tests.
RUN /opt/venv/bin/pip install --no-cache-dir --disable-pip-version-check --only-binary :all: \
    --no-compile ${PIP_OPTIONS} --requirement /opt/requirements.txt \
    && /opt/venv/bin/python -c "import compileall, re, sysconfig; \
[compileall.compile_dir(sysconfig.get_path(part), rx=re.compile('/tests?/'), quiet=2, workers=0) \
for part in ('stdlib', 'purelib')]"

COPY fonts/ /codeact/fonts/
COPY *.py /codeact/
COPY trails/ /codeact/trails/
RUN /opt/venv/bin/python -m compileall -q /codeact

# Docker gives a tmpfs the mode of the folder that it covers.
RUN mkdir -p /sandbox && chmod 1777 /sandbox
USER 65534:65534
ENTRYPOINT ["/opt/venv/bin/python", "-I", "/codeact/bridge.py"]
