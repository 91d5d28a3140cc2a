"""From joint state messages to complete, timely states."""
