// A document that is a PDF. Its viewer lies in a frame of the browser's own, and shows no text to a page's scripts.

export const isPdf = () => document.contentType === "application/pdf";

/** @param {number} most Bytes. It is taken from the browser's cache if it is there. */
export async function pdfBytes(most) {
  try {
    const response = await fetch(location.href, { cache: "force-cache", credentials: "include" });
    if (!response.ok) return { failure: `HTTP status ${response.status}` };
    if (Number(response.headers.get("content-length")) > most) {
      await response.body?.cancel();
      return { isTooLarge: true };
    }
    const blob = await response.blob();
    if (blob.size > most) return { isTooLarge: true };
    const reader = new FileReader();
    await new Promise((resolve, reject) => {
      reader.onload = resolve;
      reader.onerror = () => reject(reader.error);
      reader.readAsDataURL(blob.slice());
    });
    return { data: String(reader.result).split(",")[1] ?? "" };
  } catch (error) {
    return { failure: String(error) };
  }
}
