// More hashes are asked for than libuv has threads, and each is soon done.
// environment: UV_THREADPOOL_SIZE=1
// nodes: 18-
const crypto = require('crypto');
const http = require('http');
const { keepRequesting, listen, reportingOnceWarm } = require('../servers');

listen(reportingOnceWarm(http.createServer((_, response) => {
  crypto.pbkdf2('password', 'salt', 20000, 32, 'sha256', (error, key) => response.end(key));
}))).then((port) => keepRequesting(port, '/', 8));
