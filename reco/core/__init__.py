"""What every model shares: settings, scoring, ranking, shared fits and storage."""
