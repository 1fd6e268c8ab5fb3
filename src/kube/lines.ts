const NEWLINE = 0x0a;

/**
 * The lines of a stream, with a last one that has no newline. Leaving the loop destroys the stream.
 * `node:readline` will not do: it emits a stream's error again where, once the loop is left, nobody listens.
 */
export async function* linesOf(input: AsyncIterable<Buffer>): AsyncGenerator<{ text: string; whole: boolean }> {
  let begun: Buffer[] = [];
  for await (const chunk of input) {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      yield { text: Buffer.concat([...begun, chunk.subarray(start, end)]).toString(), whole: true };
      [begun, start] = [[], end + 1];
    }
    if (start < chunk.length) begun.push(chunk.subarray(start));
  }
  if (begun.length > 0) yield { text: Buffer.concat(begun).toString(), whole: false };
}
