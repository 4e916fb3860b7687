name: reco

services:
  mlflow:
    build: mlflow
    env_file: mlflow/server.env
    ports:
      - "127.0.0.1:5000:5000"
    volumes:
      - mlflow:/data
    healthcheck:
      test: ["CMD", "python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:5000/health')"]
      interval: 10s
      start_period: 60s
    restart: unless-stopped

volumes:
  mlflow:
