import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server } from 'node:http';
import { errorCode, errorText, Failure } from '../../base/errors.ts';
import { sanitize } from '../../base/text.ts';
import { CONTENT_TYPE, type Exporter } from './exporter.ts';

type Reply = [status: number, body: string, headers?: Record<string, string>];

const CAUSES: Partial<Record<string, string>> = {
  EADDRINUSE: 'the port is in use',
  EACCES: 'no permission to use that port',
  EADDRNOTAVAIL: 'this machine has no such address',
  ENOTFOUND: 'no such host',
};

export function describeAddress(host = '', port: number): string {
  return `${host.includes(':') ? `[${host}]` : host}:${port}`;
}

async function reply({ method, url = '' }: IncomingMessage, exporter: Exporter): Promise<Reply> {
  if (method !== 'GET' && method !== 'HEAD') return [405, 'read-only\n', { Allow: 'GET, HEAD' }];
  const [path] = url.split('?');
  if (path === '/metrics')
    return [200, await exporter.scrape(performance.now()), { 'Content-Type': CONTENT_TYPE }];
  if (path === '/healthz')
    return exporter.trouble ? [503, `${sanitize(exporter.trouble)}\n`] : [200, 'ok\n'];
  return [path === '/' ? 200 : 404, 'gpmtop serves /metrics and /healthz\n'];
}

/** Serves an exporter over HTTP, and resolves once it is listening. */
export async function listen(
  exporter: Exporter,
  { host, port }: { host: string | undefined; port: number },
): Promise<Server> {
  const server = createServer((request, response) => {
    void reply(request, exporter).then(([status, body, headers]) => {
      response.writeHead(status, { 'Content-Type': 'text/plain; charset=utf-8', ...headers });
      response.end(body);
    });
  });
  try {
    await once(server.listen(port, host), 'listening');
    return server;
  } catch (error) {
    const cause = CAUSES[errorCode(error) ?? ''] ?? errorText(error);
    throw new Failure(
      `cannot listen on ${describeAddress(host, port)}: ${cause}; choose another with --listen HOST:PORT`,
    );
  }
}
