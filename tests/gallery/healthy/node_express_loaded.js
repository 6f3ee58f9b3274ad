// A server whose handlers match patterns, read files and wait for timers.
// nodes: 18-
const fs = require('fs/promises');
const http = require('http');
const express = require('express');
const { keepRequesting, listen, reportingOnceWarm, sleep } = require('../servers');

const app = express();
app.get('/', async (_, response) => {
  const text = await fs.readFile(__filename, 'utf8');
  await sleep(2);
  response.json(text.repeat(50).match(/(\w+\s?)+/g).length);
});
listen(reportingOnceWarm(http.createServer(app))).then((port) => keepRequesting(port, '/'));
