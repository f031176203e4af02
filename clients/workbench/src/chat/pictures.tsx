import { useMemo, useState } from "preact/hooks";
import { toBase64 } from "../host";
import { Dialog } from "../ui";
import type { ImageBlock } from "./messages";

// Within what every provider takes.
const TYPES = ["image/png", "image/jpeg", "image/webp", "image/gif"];
const MAX_SIDE_PIXELS = 2000;
const MAX_BYTES = 3_000_000;

/** A pasted or dropped file, made smaller if a model would refuse it. */
export async function readPicture(file: File): Promise<ImageBlock> {
  const bitmap = await createImageBitmap(file).catch(() => {
    throw new Error(`${file.name} is not a picture. Use PNG, JPEG, WebP or GIF.`);
  });
  const scale = Math.min(1, MAX_SIDE_PIXELS / Math.max(bitmap.width, bitmap.height));
  let blob: Blob = file;
  if (scale < 1 || file.size > MAX_BYTES || !TYPES.includes(file.type)) {
    const canvas = new OffscreenCanvas(Math.ceil(bitmap.width * scale), Math.ceil(bitmap.height * scale));
    canvas.getContext("2d")?.drawImage(bitmap, 0, 0, canvas.width, canvas.height);
    blob = await canvas.convertToBlob({ type: "image/jpeg", quality: 0.9 });
  }
  bitmap.close();
  return { type: "image", mimeType: blob.type, data: toBase64(new Uint8Array(await blob.arrayBuffer())) };
}

export function Picture({ image, label }: { image: ImageBlock; label: string }) {
  const [enlarged, setEnlarged] = useState(false);
  const source = useMemo(() => `data:${image.mimeType};base64,${image.data}`, [image]);
  return (
    <>
      <button type="button" class="picture" title="Enlarge" onClick={() => setEnlarged(true)}>
        <img src={source} alt={label} />
      </button>
      {enlarged && (
        <Dialog label={label} class="enlarged" onClose={() => setEnlarged(false)}>
          <img src={source} alt={label} />
        </Dialog>
      )}
    </>
  );
}

export function Pictures({ images, label }: { images: ImageBlock[]; label: string }) {
  if (!images.length) return null;
  return (
    <div class="pictures">
      {images.map((image) => (
        <Picture key={image} image={image} label={label} />
      ))}
    </div>
  );
}
