"""One page, made of small owners: navigation, dialogs, popups, downloads, requests and what it shows."""
