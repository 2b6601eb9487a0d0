"""What the pages are sent, as JSON. `frontend/src/api/types.ts` has the same shapes."""
