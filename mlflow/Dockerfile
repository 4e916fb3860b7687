FROM python:3.12.12-slim-bookworm

RUN pip install --no-cache-dir "uv>=0.14,<0.15" \
    && useradd --create-home --uid 1000 mlflow \
    && install -d -o mlflow /artifacts /secrets

# The versions come from the lock file, so that the server matches its clients.
WORKDIR /build
COPY pyproject.toml uv.lock ./
RUN UV_PROJECT_ENVIRONMENT=/opt/venv uv sync --frozen --no-cache --compile-bytecode \
    --only-group mlflow-server

ENV PATH=/opt/venv/bin:$PATH
USER mlflow
WORKDIR /home/mlflow
