"""What a job that was cut short has left in MLflow."""

from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

from reco.ops.client import connect
from reco.ops.journal import JOB_TAG
from reco.ops.project import Project


def close_mlflow_runs(project: Project, job: str) -> None:
    """Also deletes the files of a model that never became a version."""
    if not project.has_registry:
        return
    client = connect(project)
    experiments = [one.experiment_id for one in client.search_experiments(max_results=50_000)]
    for run in client.search_runs(experiments, f"tags.`{JOB_TAG}` = '{job}'"):
        about = run.info
        versions = client.search_model_versions(f"run_id = '{about.run_id}'")
        files = get_artifact_repository(about.artifact_uri, client.tracking_uri)
        for folder in files.list_artifacts("models"):
            if not any(str(version.source).endswith(folder.path) for version in versions):
                files.delete_artifacts(folder.path)
        if about.status == "RUNNING":
            client.set_terminated(about.run_id, "KILLED")
