FROM node:24-slim
WORKDIR /app
RUN npm install @azure/identity@4 @azure/keyvault-secrets@4 @azure/storage-blob@12 pg@8
COPY app.mjs .
CMD ["node", "app.mjs"]
