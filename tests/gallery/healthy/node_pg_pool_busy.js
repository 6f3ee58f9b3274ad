// More requests than a pool has clients, all of which are given back.
// says: connections accepted
const http = require('http');
const { Pool } = require('pg');
const { keepRequesting, listen, postgresql, reportingOnceWarm } = require('../servers');

postgresql().then(async (address) => {
  const pool = new Pool({ ...address, max: 2 });
  keepRequesting(await listen(reportingOnceWarm(http.createServer(async (_, response) => {
    await pool.query('SELECT pg_sleep(0.02)');
    response.end();
  }))), '/', 8);
});
