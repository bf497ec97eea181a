// A hidden tab's own timers fire once a minute. A worker's go on, so a request for a person is still noticed.
setInterval(() => postMessage(null), 1000);
