-- Each scanned image's SBOM, gzipped. The log holds only its SHA-256, and it goes when its image leaves the retention.
CREATE TABLE sboms (
    hash TEXT PRIMARY KEY,
    body BYTEA NOT NULL
);
