"""The replication study: the claims of both papers, tested on the jobs in jobs/replication."""
