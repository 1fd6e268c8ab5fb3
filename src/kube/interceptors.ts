import type { Dispatcher } from "undici";

type Interceptor = Dispatcher.DispatcherComposeInterceptor;

/** Calls `check` just before each write, once the connection is open. If it throws, the write is not sent. */
export function beforeWrites(check: () => void): Interceptor {
  return (dispatch) => (request, handler) => {
    if (request.method === "GET") return dispatch(request, handler);
    return dispatch(request, {
      ...forwarding(handler),
      onRequestStart(controller, context: unknown) {
        try {
          check();
          handler.onRequestStart?.(controller, context);
        } catch (error) {
          controller.abort(error as Error);
        }
      },
    });
  };
}

/** Calls `observe` at the end of each request, with its status if a whole reply came. */
export function afterRequests(observe: (method: string, status: number | undefined) => void): Interceptor {
  return (dispatch) => (request, handler) => {
    let status: number | undefined;
    return dispatch(request, {
      ...forwarding(handler),
      onResponseStart(controller, code, headers, message) {
        status = code;
        handler.onResponseStart?.(controller, code, headers, message);
      },
      onResponseEnd(controller, trailers) {
        observe(request.method, status);
        handler.onResponseEnd?.(controller, trailers);
      },
      onResponseError(controller, error) {
        observe(request.method, undefined);
        handler.onResponseError?.(controller, error);
      },
    });
  };
}

function forwarding(handler: Dispatcher.DispatchHandler): Dispatcher.DispatchHandler {
  return {
    onRequestStart: handler.onRequestStart?.bind(handler),
    onResponseStart: handler.onResponseStart?.bind(handler),
    onResponseData: handler.onResponseData?.bind(handler),
    onResponseEnd: handler.onResponseEnd?.bind(handler),
    onResponseError: handler.onResponseError?.bind(handler),
  };
}
