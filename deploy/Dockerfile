# Built from the project's root: docker build -f deploy/Dockerfile .
FROM python:3.13-slim

ENV PYTHONUNBUFFERED=1
WORKDIR /app

COPY requirements.txt ./
RUN pip install --no-cache-dir -r requirements.txt

COPY app.py gunicorn.conf.py ./
COPY bridge bridge
# The base image has no bytecode and our user can't store any, so every start would compile what it imports.
RUN python -c "import bridge.web.server, bridge.web.application, bridge.store.postgresql"
# COPY keeps the modes of a checkout, which may be closed to other users.
RUN chmod -R a+rX .

USER 10001:10001
# With no shell in between, gunicorn gets SIGTERM and can hand its turns over.
CMD ["gunicorn", "app:app"]
