FROM python:3.12-slim

RUN pip install --no-cache-dir mlflow==3.19.0 \
    && useradd --create-home mlflow \
    && install -d -o mlflow /data

USER mlflow
WORKDIR /data
EXPOSE 5000
CMD ["mlflow", "server"]
