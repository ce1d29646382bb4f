"""The background job that keeps mirroring and sharing."""
