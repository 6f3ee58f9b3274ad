// A server runs a quick command with execSync for each request.
// nodes: 18-
const { execSync } = require('child_process');
const http = require('http');
const { keepRequesting, listen, reportingOnceWarm } = require('../servers');

listen(reportingOnceWarm(http.createServer((_, response) => response.end(execSync('sleep 0.03')))))
  .then((port) => keepRequesting(port, '/', 2));
