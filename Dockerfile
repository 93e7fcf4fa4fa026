FROM python:3.13-slim

ENV PYTHONUNBUFFERED=1 PIP_NO_CACHE_DIR=1 CASINO_DATA=/data CASINO_ANCHOR_FOLDER=/anchor

RUN useradd --system --uid 10001 casino && install -d -o casino -m 700 /data /anchor

WORKDIR /src
COPY requirements.txt requirements-dev.txt ./
RUN pip install -r requirements.txt -c requirements-dev.txt pyarrow sentry-sdk
COPY pyproject.toml README.md ./
COPY casino casino
COPY games games
COPY ledger ledger
COPY verification verification
RUN pip install --no-deps .

WORKDIR /data
USER casino
EXPOSE 8000
CMD ["casino", "web", "--host", "0.0.0.0", "--port", "8000"]
