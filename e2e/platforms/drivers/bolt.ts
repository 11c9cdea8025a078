/** Buckets by name, and the values in them as JSON. */
export type Bucket = Map<string, Bucket | object>;

const PAGE_BYTES = 4096;
const PAGE_HEADER_BYTES = 16;
const ELEMENT_BYTES = 16;
const KINDS = { leaf: 0x02, meta: 0x04, freelist: 0x10 };
const FREELIST_PAGE = 2;

/** A bbolt file, which is what Trivy keeps its advisories in. Each bucket has to fit on one page. */
export function boltFile(root: Bucket): Buffer {
  const pages: Buffer[] = [];
  const addPage = (kind: number, count = 0): Buffer => {
    const page = Buffer.alloc(PAGE_BYTES);
    page.writeUInt32LE(pages.length, 0);
    page.writeUInt16LE(kind, 8);
    page.writeUInt16LE(count, 10);
    pages.push(page);
    return page.subarray(PAGE_HEADER_BYTES);
  };
  /** Gives the bucket's header, which holds the number of its page. */
  const addBucket = (bucket: Bucket): Buffer => {
    const header = Buffer.alloc(16);
    header.writeUInt32LE(pages.length);
    const leaf = addPage(KINDS.leaf, bucket.size);
    let free = bucket.size * ELEMENT_BYTES;
    for (const [index, name] of [...bucket.keys()].sort().entries()) {
      const content = bucket.get(name);
      const value = content instanceof Map ? addBucket(content) : Buffer.from(JSON.stringify(content));
      const [key, element] = [Buffer.from(name), index * ELEMENT_BYTES];
      [Number(content instanceof Map), free - element, key.length, value.length].forEach((field, at) => leaf.writeUInt32LE(field, element + 4 * at));
      leaf.set(Buffer.concat([key, value]), free);
      free += key.length + value.length;
    }
    return header;
  };

  const metas = [addPage(KINDS.meta), addPage(KINDS.meta)];
  addPage(KINDS.freelist);
  const header = addBucket(root);
  for (const [transaction, meta] of metas.entries()) {
    const [magic, version] = [0xed0cdaed, 2];
    [magic, version, PAGE_BYTES].forEach((field, at) => meta.writeUInt32LE(field, 4 * at));
    meta.set(header, 16);
    [FREELIST_PAGE, pages.length, transaction].forEach((field, at) => meta.writeUInt32LE(field, 32 + 8 * at));
    meta.writeBigUInt64LE(fnv1a(meta.subarray(0, 56)), 56);
  }
  return Buffer.concat(pages);
}

function fnv1a(bytes: Buffer): bigint {
  return bytes.reduce((hash, byte) => BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n), 0xcbf29ce484222325n);
}
