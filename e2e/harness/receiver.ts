import { createHmac } from "node:crypto";
import { once } from "node:events";
import { type IncomingHttpHeaders, createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";

export interface Received {
  headers: IncomingHttpHeaders;
  body: string;
}

/** An HTTP server on loopback that keeps what it is sent. */
export class Receiver {
  readonly calls: Received[] = [];
  /** What it answers. */
  status = 200;
  private readonly server = createServer((request, response) => {
    void text(request).then((body) => {
      this.calls.push({ headers: request.headers, body });
      response.writeHead(this.status, { connection: "close" }).end();
    });
  });

  static async start(): Promise<Receiver> {
    const receiver = new Receiver();
    await once(receiver.server.listen(0, "127.0.0.1").unref(), "listening");
    return receiver;
  }

  get host(): string {
    return `127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }
}

/** The `X-Goliash-Signature` that a request should have. */
export function signature({ headers, body }: Received, secret: string): string {
  return `sha256=${createHmac("sha256", secret).update(`${String(headers["x-goliash-timestamp"])}.${body}`).digest("hex")}`;
}
