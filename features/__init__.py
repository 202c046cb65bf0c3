"""Everything computed from one sample alone, and its cache. Nothing here sees a label or a second sample."""
