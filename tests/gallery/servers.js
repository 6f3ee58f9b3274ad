// What the Node scenes share: their report, and peers on loopback in processes of their own.
const { spawn } = require('child_process');
const { once } = require('events');
const { setTimeout: sleep } = require('timers/promises');

const HOST = '127.0.0.1';

function report(pid) {
  require('fs').writeSync(1, `${JSON.stringify({ pid })}\n`);
}

// The peer stands for another machine, so nothing of it stays in the caller's event loop.
async function firstLineOf(program, ...words) {
  const child = spawn(program, words, { stdio: ['ignore', 'pipe', 'inherit'] });
  const [line] = await once(child.stdout, 'data');
  child.stdout.destroy();
  child.unref();
  return String(line).trim();
}

// Runs a function, which can capture nothing, in a new process.
function elsewhere(work, ...values) {
  const source = `(${work})(...${JSON.stringify(values)})`;
  spawn(process.execPath, ['-e', source], { stdio: ['ignore', 'ignore', 'inherit'] }).unref();
}

// `create` returns a server. Resolves to its port.
async function serveElsewhere(create) {
  const source = `(${create})().listen(0, '${HOST}', function () {
    console.log(String(this.address().port));
  })`;
  return Number(await firstLineOf(process.execPath, '-e', source));
}

async function listen(server) {
  await once(server.listen(0, HOST), 'listening');
  return server.address().port;
}

function request(port, path, times = 1) {
  elsewhere((url, count) => {
    while (count--) require('http').get(url, (response) => response.resume());
  }, `http://${HOST}:${port}${path}`, times);
}

function keepRequesting(port, path, clients = 4) {
  elsewhere((url, count) => {
    const http = require('http');
    const agent = new http.Agent({ keepAlive: true });
    const again = () => http.get(url, { agent }, (response) => {
      response.resume().on('end', () => setTimeout(again, 5));
    });
    while (count--) again();
  }, `http://${HOST}:${port}${path}`, clients);
}

// Has a function of servers.py start a server, and resolves to the server's address.
function startedBy(name) {
  return firstLineOf('/usr/bin/python3', '-B', '-c', `import sys
sys.path.append(sys.argv[1])
import servers
sys.stdout.write(str(servers.${name}()[1]))`, __dirname);
}

// Resolves to how to connect. It has a table `accounts` with two rows.
async function postgresql() {
  const { host, port, user, dbname } = Object.fromEntries(
    (await startedBy('postgresql')).split(' ').map((pair) => pair.split('=')));
  return { host, port: Number(port), user, database: dbname };
}

async function redis() {
  return { host: HOST, port: Number(await startedBy('redis')) };
}

// Its first answer loads code, which from a cold disk may hold the loop for long.
function reportingOnceWarm(server) {
  return server.once('request', (_, response) => response.on('close', () => report()));
}

module.exports = {
  HOST, elsewhere, keepRequesting, listen, postgresql, redis, report, reportingOnceWarm, request,
  serveElsewhere, sleep,
};
