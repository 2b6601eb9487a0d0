# codeact builds this image itself. It adds requirements.txt, which pins the host's own
# libraries, and wheels/, which is empty unless CODEACT_WHEELS names a folder to install from.
ARG BASE=python:3.13-slim
FROM ${BASE}

RUN python3 -m venv /opt/venv
ENV PATH=/opt/venv/bin:$PATH
COPY requirements.txt /opt/
COPY wheels/ /opt/wheels/
ARG PIP_OPTIONS=
RUN /opt/venv/bin/pip install --no-cache-dir --disable-pip-version-check --only-binary :all: \
    ${PIP_OPTIONS} --requirement /opt/requirements.txt

# The root is read-only at run time, so bytecode has to be written now.
COPY fonts/ /codeact/fonts/
COPY *.py /codeact/
RUN /opt/venv/bin/python -c "import compileall, sysconfig; \
[compileall.compile_dir(d, quiet=2) for d in ('/codeact', sysconfig.get_path('stdlib'))]"

USER 65534:65534
ENTRYPOINT ["/opt/venv/bin/python", "-I", "/codeact/bridge.py"]
