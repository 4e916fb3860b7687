"""Lists on request, from the champion and the event store. The only FastAPI imports."""
