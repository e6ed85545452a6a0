"""What runs beside the pages: jobs, the UMAP worker, the start-up and the guard on host names."""
