"""The workspace on disk and in S3, and digests."""
