"""The browser and its contexts: launching, attaching, watching, and the policy proxy."""
