"""Run folders, the cache, results, and every migration."""
