FROM python:3.12.12-slim-bookworm

# A new volume takes its owner from the folder that it covers.
RUN apt-get update \
    && apt-get install -y --no-install-recommends libgomp1 \
    && rm -rf /var/lib/apt/lists/* \
    && pip install --no-cache-dir "uv>=0.14,<0.15" \
    && useradd --create-home --uid 1000 reco \
    && install -d -o reco /project /project/.reco /secrets

# The libraries come first, so that a change to reco does not install them again.
WORKDIR /build
ENV UV_PROJECT_ENVIRONMENT=/opt/venv UV_FROZEN=1 UV_NO_CACHE=1 UV_COMPILE_BYTECODE=1
COPY pyproject.toml uv.lock ./
RUN uv sync --no-dev --extra postgres --no-install-project
COPY README.md LICENSE ./
COPY flows flows
COPY reco reco
RUN uv sync --no-dev --extra postgres --no-editable

ENV PATH=/opt/venv/bin:$PATH PYTHONUNBUFFERED=1
USER reco
WORKDIR /project
