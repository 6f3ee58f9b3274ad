// A server whose loop never rests, though each handler returns within 20 ms.
// nodes: 18-
const app = require('fastify')();
const { HOST, keepRequesting, reportingOnceWarm } = require('../servers');

app.get('/', async () => {
  let rounds = 0;
  for (const end = Date.now() + 20; Date.now() < end;) rounds++;
  return { rounds };
});
reportingOnceWarm(app.server);
app.listen({ host: HOST, port: 0 }).then(() => keepRequesting(app.server.address().port, '/', 8));
